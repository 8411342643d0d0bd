fn main() -> std::process::ExitCode {
    runcert_probe::main()
}
