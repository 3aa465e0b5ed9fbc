/*
 * testhook.h
 *	  Fault injection, compiled in only with -DHNSWF_TEST_HOOKS.
 */
#ifndef HNSWF_TESTHOOK_H
#define HNSWF_TESTHOOK_H

#ifdef HNSWF_TEST_HOOKS

extern void hnswf_define_test_settings(void);

/* Raises an error, crashes or pauses here if the settings name this point. */
extern void hnswf_test_point(const char *name);

/* Returns the page, or now and then a page of random bytes. */
extern const char *hnswf_test_garble(const char *page);

/* Whether reads count as slow: as the settings say, or else as measured. */
extern bool hnswf_test_slow_reads(bool measured);

#else

#define hnswf_define_test_settings() ((void) 0)
#define hnswf_test_point(name) ((void) 0)
#define hnswf_test_garble(page) (page)
#define hnswf_test_slow_reads(measured) (measured)

#endif

#endif
