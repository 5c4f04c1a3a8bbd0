// Messages for the errors that the functions of this directory return.
#pragma once

// Turns a negative errno into a constant "cause; remedy". Call it in the process that failed and
// before releasing anything: it looks at the process to tell apart the limits behind ENOMEM.
const char *shmwin_explain_failure(int error);
