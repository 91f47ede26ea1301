fn main() -> std::process::ExitCode {
    mendsim::command_line()
}
