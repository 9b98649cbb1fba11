/* Reads a landing file, from disk or S3, into a scratch table. Memory does not grow with the file. */
#pragma once

#include "engine/engine.h"

FileLoader landing_load;
