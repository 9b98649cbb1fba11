/* Replies for a browser. */
#pragma once

#include "http/reply.h"

/* Takes the page, which frame_end() made. */
Reply *reply_page(HttpStatus status, GBytes *page);
