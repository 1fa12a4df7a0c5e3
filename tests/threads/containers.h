/* containers.h - Makes each use of a library's container count as a read or a write of it.
 *
 * ThreadSanitizer sees only the code that was built for it, and nearly all that our threads share
 * is in GLib's and Jansson's containers. mk/c.mk puts this before every source file.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* json_incref() and json_decref() read a count plainly, to see whether it is a constant's, before
 * they change it atomically. The atomic part is still seen. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("thread"))), apply_to = function)
#endif
#include <jansson.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

/* Both give back the address, which may be NULL. */
void *note_read(const void *address);
void *note_write(void *address, size_t size);

#define READER(function, container, ...) function(note_read(container), ##__VA_ARGS__)
#define WRITER(function, container, ...) function(note_write(container, 1), ##__VA_ARGS__)

/* For a container whose members, such as its length, are read directly. */
#define OPEN_WRITER(function, container, ...)                                                      \
    function(note_write(container, sizeof *(container)), ##__VA_ARGS__)

#define g_hash_table_contains(...) READER(g_hash_table_contains, __VA_ARGS__)
#define g_hash_table_find(...) READER(g_hash_table_find, __VA_ARGS__)
#define g_hash_table_foreach(...) READER(g_hash_table_foreach, __VA_ARGS__)
#define g_hash_table_lookup(...) READER(g_hash_table_lookup, __VA_ARGS__)
#define g_hash_table_size(...) READER(g_hash_table_size, __VA_ARGS__)
#define g_hash_table_iter_init(iter, table) g_hash_table_iter_init(iter, note_read(table))
#define g_hash_table_add(...) WRITER(g_hash_table_add, __VA_ARGS__)
#define g_hash_table_foreach_remove(...) WRITER(g_hash_table_foreach_remove, __VA_ARGS__)
#define g_hash_table_insert(...) WRITER(g_hash_table_insert, __VA_ARGS__)
#define g_hash_table_remove(...) WRITER(g_hash_table_remove, __VA_ARGS__)
#define g_hash_table_remove_all(...) WRITER(g_hash_table_remove_all, __VA_ARGS__)
#define g_hash_table_replace(...) WRITER(g_hash_table_replace, __VA_ARGS__)
#define g_hash_table_steal_extended(...) WRITER(g_hash_table_steal_extended, __VA_ARGS__)

#define g_queue_is_empty(...) READER(g_queue_is_empty, __VA_ARGS__)
#define g_queue_pop_head(...) OPEN_WRITER(g_queue_pop_head, __VA_ARGS__)
#define g_queue_pop_tail_link(...) OPEN_WRITER(g_queue_pop_tail_link, __VA_ARGS__)
#define g_queue_push_head(...) OPEN_WRITER(g_queue_push_head, __VA_ARGS__)
#define g_queue_push_head_link(...) OPEN_WRITER(g_queue_push_head_link, __VA_ARGS__)
#define g_queue_push_tail(...) OPEN_WRITER(g_queue_push_tail, __VA_ARGS__)
#define g_queue_push_tail_link(...) OPEN_WRITER(g_queue_push_tail_link, __VA_ARGS__)
#define g_queue_remove(...) OPEN_WRITER(g_queue_remove, __VA_ARGS__)
#define g_queue_unlink(...) OPEN_WRITER(g_queue_unlink, __VA_ARGS__)

#define g_array_append_vals(...) OPEN_WRITER(g_array_append_vals, __VA_ARGS__)
#define g_array_remove_index(...) OPEN_WRITER(g_array_remove_index, __VA_ARGS__)
#define g_array_remove_index_fast(...) OPEN_WRITER(g_array_remove_index_fast, __VA_ARGS__)
#define g_array_set_size(...) OPEN_WRITER(g_array_set_size, __VA_ARGS__)
#define g_array_sort(...) OPEN_WRITER(g_array_sort, __VA_ARGS__)
#define g_ptr_array_add(...) OPEN_WRITER(g_ptr_array_add, __VA_ARGS__)
#define g_ptr_array_remove(...) OPEN_WRITER(g_ptr_array_remove, __VA_ARGS__)
#define g_ptr_array_remove_fast(...) OPEN_WRITER(g_ptr_array_remove_fast, __VA_ARGS__)
#define g_ptr_array_set_size(...) OPEN_WRITER(g_ptr_array_set_size, __VA_ARGS__)
#define g_ptr_array_sort(...) OPEN_WRITER(g_ptr_array_sort, __VA_ARGS__)

#define g_string_append(...) OPEN_WRITER(g_string_append, __VA_ARGS__)
#define g_string_append_len(...) OPEN_WRITER(g_string_append_len, __VA_ARGS__)
#define g_string_append_printf(...) OPEN_WRITER(g_string_append_printf, __VA_ARGS__)
#define g_string_assign(...) OPEN_WRITER(g_string_assign, __VA_ARGS__)
#define g_string_erase(...) OPEN_WRITER(g_string_erase, __VA_ARGS__)
#define g_string_printf(...) OPEN_WRITER(g_string_printf, __VA_ARGS__)
#define g_string_truncate(...) OPEN_WRITER(g_string_truncate, __VA_ARGS__)

#define json_array_get(...) READER(json_array_get, __VA_ARGS__)
#define json_array_size(...) READER(json_array_size, __VA_ARGS__)
#define json_object_get(...) READER(json_object_get, __VA_ARGS__)
#define json_object_iter(...) READER(json_object_iter, __VA_ARGS__)
#define json_object_size(...) READER(json_object_size, __VA_ARGS__)
#define json_array_append(...) WRITER(json_array_append, __VA_ARGS__)
#define json_array_append_new(...) WRITER(json_array_append_new, __VA_ARGS__)
#define json_array_clear(...) WRITER(json_array_clear, __VA_ARGS__)
#define json_array_extend(...) WRITER(json_array_extend, __VA_ARGS__)
#define json_array_remove(...) WRITER(json_array_remove, __VA_ARGS__)
#define json_object_clear(...) WRITER(json_object_clear, __VA_ARGS__)
#define json_object_del(...) WRITER(json_object_del, __VA_ARGS__)
#define json_object_set(...) WRITER(json_object_set, __VA_ARGS__)
#define json_object_set_new(...) WRITER(json_object_set_new, __VA_ARGS__)
#define json_object_update(...) WRITER(json_object_update, __VA_ARGS__)
#define json_object_update_new(...) WRITER(json_object_update_new, __VA_ARGS__)
