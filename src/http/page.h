/* Replies for a browser. */
#pragma once

#include "http/reply.h"

/* Takes the page, which frame_end() made. */
Reply *reply_page(HttpStatus status, GBytes *page);

/* A 401 with the form, after which the browser goes to `next`. `refusal` may be NULL. */
Reply *reply_sign_in(const char *next, const char *refusal);
/* What a problem document is to a program. */
Reply *reply_refusal_page(HttpStatus status, const char *detail);
