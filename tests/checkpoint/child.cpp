#include "checkpoint/child.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>
#include <thread>

#include "support/files.hpp"

namespace pk::test {
namespace {

/// From now on the system call fails in this process, if its third argument has any of these bits.
void make_fail(unsigned call, int error, unsigned bits = ~0U) {
  std::array<sock_filter, 6> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | static_cast<unsigned>(error)),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{steps.size(), steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) _exit(126);
}

void pretend(const Disk& disk) {
  const rlimit limit{disk.largest_file, disk.largest_file};
  if (disk.largest_file != RLIM_INFINITY) setrlimit(RLIMIT_FSIZE, &limit);
  if (!disk.has_unnamed_files) make_fail(SYS_openat, EOPNOTSUPP, O_TMPFILE & ~O_DIRECTORY);
  if (!disk.has_hard_links) make_fail(SYS_linkat, EPERM);
  if (disk.is_full) make_fail(SYS_pwrite64, ENOSPC);
}

}  // namespace

Child::Child(const Words& arguments, const Disk& disk, const Words& launcher)
    : arguments_(arguments), last_signal_(launcher.empty() ? SIGKILL : SIGTERM) {
  Words words = launcher + Words{built_program("polykos")} + arguments;
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  const std::string out = captured_ / "out";
  const std::string err = captured_ / "err";
  process_ = fork();
  if (process_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (process_ > 0) return;
  dup2(open(out.c_str(), O_WRONLY | O_CREAT, 0600), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
  pretend(disk);
  prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
  // As in the background of a batch script.
  std::signal(SIGINT, SIG_IGN);
  // The tests may run under nohup.
  std::signal(SIGHUP, SIG_DFL);
  execvp(argv[0], argv.data());
  _exit(127);
}

Child::~Child() {
  send(last_signal_);
  reap(0);
}

void Child::reap(int options) {
  int status = 0;
  if (status_ || waitpid(process_, &status, options) != process_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

bool Child::runs_until(const std::function<bool()>& condition) {
  for (reap(WNOHANG); !status_ && !condition(); reap(WNOHANG)) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return !status_;
}

void Child::send(int signal) const {
  if (!status_) kill(process_, signal);
}

Outcome Child::outcome() {
  reap(0);
  return {status_.value_or(127), contents(captured_ / "out"),
          without_missing_links(contents(captured_ / "err"), arguments_)};
}

}  // namespace pk::test
