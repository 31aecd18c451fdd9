#include "knr/cli/main.h"

int main(int argc, char** argv) { return knr::Main(knr::Registry(), argc, argv); }
