// The signals that ask for an orderly stop.
#pragma once

// SIGINT, SIGTERM, and SIGHUP unless nohup has it ignored.
void signals_catch(void (*handler)(int));
