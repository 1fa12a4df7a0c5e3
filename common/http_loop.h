/* http_loop.h - The thread that drives every libcurl transfer. Only http.c uses it. */
#pragma once

#include <curl/curl.h>

/* Both run on the loop's thread, which starts on first use, and must not block. */
typedef void (*HttpLoopTask)(CURLM *multi, void *data);
typedef void (*HttpLoopDone)(void *data, CURLcode result);

/* Lives until done is called. Put its address in the easy handle's CURLOPT_PRIVATE. */
typedef struct {
    HttpLoopDone done;
    void *data;
} HttpLoopEntry;

/* Initialises libcurl. Call before making an easy handle; any thread may, any number of times. */
void http_loop_start(void);

/* Runs tasks in the order given. */
void http_loop_post(HttpLoopTask task, void *data);
