/*
 * validate.h
 *	  Checking an operator class.
 */
#ifndef HNSWF_VALIDATE_H
#define HNSWF_VALIDATE_H

extern bool hnswf_validate(Oid opclass);

#endif
