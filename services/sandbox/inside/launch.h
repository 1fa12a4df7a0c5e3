/* launch.h - `covey-inside launch FOLDER PROGRAM…` starts a program in that folder, with variables.
 *
 * They come first on standard input, each as NAME=value and a NUL, and then one more NUL. As
 * bubblewrap's arguments they would show in the server's list of processes, and would also reach
 * the sandbox's first process, which holds the limits.
 */
#pragma once

int launch_main(int argc, char **argv);
