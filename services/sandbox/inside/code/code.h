/* code.h - `covey-inside code LANGUAGE`: see common/sandbox/languages.h. */
#pragma once

int code_main(int argc, char **argv);
