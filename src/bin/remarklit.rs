fn main() -> std::process::ExitCode {
    remarklit::cli::remarklit()
}
