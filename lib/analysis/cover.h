#include "base/cover.h"
