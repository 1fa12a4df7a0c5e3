/* swarm_msg.h - `swarm-msg`, a link to this program, with which a swarm's agent sends messages.
 *
 * It asks its caller {swarm: VERB, to?, text?}, and the answer is {text} or {timeout: true}.
 * services/chat/tools/swarm_msg.c is the other end, and makes every decision.
 */
#pragma once

int swarm_msg_main(int argc, char **argv);
