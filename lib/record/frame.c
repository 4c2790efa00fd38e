#include "record/frame.h"

bool frame_has_line(struct str frame)
{
    return !str_starts(frame, "<built-in") && !str_starts(frame, "nn.Module: ");
}

static bool has_folder(struct str path, const char *folder)
{
    const char *end = path.p + path.n;
    for (const char *at = path.p; (at = str_find(str_between(at, end), folder)); at++) {
        const char *after = at + strlen(folder);
        if ((at == path.p || at[-1] == '/' || at[-1] == '\\') && after < end &&
            (*after == '/' || *after == '\\'))
            return true;
    }
    return false;
}

bool frame_is_users(struct str frame)
{
    /* The profilers cut the folder of installed packages off some paths. */
    return frame_has_line(frame) && !has_folder(frame, "site-packages") &&
           !has_folder(frame, "dist-packages") && !has_folder(frame, "torch") &&
           !str_starts(frame, "torch_npu/");
}
