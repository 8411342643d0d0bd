fn main() -> std::process::ExitCode {
    runcert_reference::main()
}
