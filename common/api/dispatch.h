/* dispatch.h - Takes one request from its route to its answer. */
#pragma once

#include <fcgiapp.h>

void dispatch(FCGX_Request *fcgi);
