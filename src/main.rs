fn main() -> std::process::ExitCode {
    backstep::main()
}
