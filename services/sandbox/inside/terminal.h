/* terminal.h - What runs within a terminal for Covey, and tells the sandbox how things stand.
 *
 *     terminal open ID COLUMNS ROWS NAME EMAIL [COMMAND]
 *                                                becomes bash; EMAIL is "" for an agent
 *     terminal begin TASK                        {says: "begin", task}
 *     terminal prompt EXIT_CODE                  {says: "prompt", exit_code}
 *     covey-done [--failed] [MESSAGE...]         {says: "done", exit_code, message}
 *
 * These words go by the channel of common/sandbox/question.h, so no output can be taken for one.
 */
#pragma once

int terminal_main(int argc, char **argv);
int terminal_done_main(int argc, char **argv);
