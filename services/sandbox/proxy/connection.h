/* connection.h - One client of the proxy. */
#pragma once

/* Returns when the exchange is over, or closed_fd becomes readable. client must not block. */
void connection_serve(int client, int closed_fd);
