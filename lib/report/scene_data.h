/* The scene as the JSON that the page's script draws. script/types.js describes the format. */
#ifndef REPORT_SCENE_DATA_H
#define REPORT_SCENE_DATA_H

#include "report/scene.h"

/* Writes a `script` element, or nothing for a scene with no ranks. The shortest spans are left out until it
 * takes no more than `room` bytes; the script drops the links to them. */
void scene_data_write(struct scene *scene, const struct facts *facts, size_t room, struct buf *out);

#endif
