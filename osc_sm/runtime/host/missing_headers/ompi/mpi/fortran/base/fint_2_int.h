// Stands in for a header that Debian leaves out. op.h needs this one macro, in code that we never
// call.
#define OMPI_INT_2_FINT(value) (value)
