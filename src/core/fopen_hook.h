// Lets one thread decide which files a library that it calls may read.
//
// The program defines fopen, so the dynamic loader binds every library's calls to ours. Unlike
// Landlock, this works on any kernel and in any container, and can hand over a changed text.
#pragma once

#include <stdio.h>

// Gives the stream to read, or NULL with errno set. Its own calls of fopen are not hooked.
typedef FILE *fopen_hook(const char *path, void *context);

// Until it is called again with NULL, this thread's calls of fopen for reading go to `hook`.
void fopen_hook_set(fopen_hook *hook, void *context);
