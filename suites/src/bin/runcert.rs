fn main() -> std::process::ExitCode {
    runcert::cli::main()
}
