// Catches what this process writes to stderr.
#pragma once

// No check may run between the two, since its message would be lost.
void capture_begin(void);

// The text lasts until the next capture.
const char *capture_end(void);
