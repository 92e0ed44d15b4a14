// Runs each program of a unit on every input, each time in a process of its own, and writes to the file `argv[1]`
// lines of four fields: the program, `fails`, `reaches` or `trouble`, a line, and words.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace mock {

constexpr int most_lines = 4096;

// The domain: input 1 is from 0 to 3, and input 2 from 0 to 2. `argc` is 3 more than input 2.
constexpr int last_value[] = {0, 3, 2};

// Shared between the runner and a run.
static struct Run {
  bool is_read[3], is_reached[most_lines];
  const char* fault;
  int line;
}* record;

void reads(int input) { record->is_read[input] = true; }

void reach(int line) {
  if (line > 0 && line < most_lines) record->is_reached[line] = true;
}

void fail(int line, const char* fault) {
  reach(line);
  record->line = line;
  record->fault = fault;
  _exit(0);
}

static void run(const Program& program, int first, int second, FILE* answers) {
  record->fault = nullptr;
  fflush(answers);
  pid_t child = fork();
  if (child == 0) {
    rlimit seconds = {10, 10}, no_core = {0, 0};
    setrlimit(RLIMIT_CPU, &seconds);
    setrlimit(RLIMIT_CORE, &no_core);
    char name[] = "program", one[] = {char('0' + first), 0}, two[] = {char('0' + second), 0};
    char* arguments[] = {name, one, two, name, name, nullptr};
    arguments[3 + second] = nullptr;
    exit(program.main(3 + second, arguments));
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0) exit(2);
  if (record->fault) fprintf(answers, "%d\tfails\t%d\t%s\n", program.number, record->line, record->fault);
  if (status != 0) fprintf(answers, "%d\ttrouble\t0\tended with wait status %d\n", program.number, status);
}

}  // namespace mock

int main(int, char** argv) {
  using namespace mock;
  FILE* answers = fopen(argv[1], "w");
  record = (Run*)mmap(nullptr, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (!answers || record == MAP_FAILED) return 2;
  for (const Program* program = programs; program->main; program++) {
    *record = {};
    // The first run tells which inputs are read.
    for (int first = 0; first <= last_value[1] * record->is_read[1]; first++)
      for (int second = 0; second <= last_value[2] * record->is_read[2]; second++)
        run(*program, first, second, answers);
    for (int line = 0; line < most_lines; line++)
      if (record->is_reached[line]) fprintf(answers, "%d\treaches\t%d\t\n", program->number, line);
  }
  return fclose(answers) != 0;
}
