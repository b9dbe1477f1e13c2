/* The version that --version prints and databases record. */
#ifndef TS_DSE_VERSION_H
#define TS_DSE_VERSION_H

#define TS_VERSION "0.1.0"

#endif
