/*
 * A server that was configured against glibc 2.25 or older, as conda-forge's
 * 18 is, includes this header, which later versions merged into locale.h.
 * The Makefile searches this directory last, so a real one wins.
 */
#include <locale.h>
