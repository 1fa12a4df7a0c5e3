/* git.h - `covey-inside git VERB`: see common/sandbox/git.h. */
#pragma once

int git_main(int argc, char **argv);
