/* map_at and map_find for a place in the code that mostly asks for the same key as last time, such as the
 * step or the stream of a kernel. That key then needs no hashing. All keys of the map must be equally long.
 */
#ifndef BASE_MAP_AGAIN_H
#define BASE_MAP_AGAIN_H

#include "base/map.h"

#define map_at_again(m, key) MAP_AGAIN(map_at, m, key)
#define map_find_again(m, key) MAP_AGAIN(map_find, m, key)

/* The last answer is only a guess, so it does no harm if that came from another map. */
#define MAP_AGAIN(look_up, m, key) \
    __extension__({ \
        static _Thread_local size_t last_; \
        struct str key_ = key; \
        __typeof__(&*(m)->v) value_; \
        if (last_ < (m)->n && memcmp(intern_text(&(m)->keys, (uint32_t)last_).p, key_.p, key_.n) == 0) \
            value_ = &(m)->v[last_]; \
        else if ((value_ = look_up(m, key_))) \
            last_ = (size_t)(value_ - (m)->v); \
        value_; \
    })

#endif
