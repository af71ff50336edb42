import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Decides whether a failure is worth another attempt, and waits for longer before each.
struct Backoff {
  private static let firstDelay = Duration.milliseconds(200)
  private static let longestDelay = Duration.seconds(5)
  /// The timeout starts at the first failure, but at most this long after that attempt began. So no
  /// retry is sent after its idempotency key has expired, even if the device has slept.
  private static let longestAttempt = Duration.seconds(90)

  private let timeout: Duration?
  private let onRetry: (@Sendable (any Error) -> Void)?
  private var delay = firstDelay
  private var startOfAttempt = ContinuousClock.now
  /// Set by the first failure that leaves it unknown whether the server has acted.
  private var deadline: ContinuousClock.Instant?

  init(timeout: Duration? = nil, onRetry: (@Sendable (any Error) -> Void)?) {
    self.timeout = timeout
    self.onRetry = onRetry
  }

  /// The server has answered, so the next failure is a first one again.
  mutating func reset() { self = Self(timeout: timeout, onRetry: onRetry) }

  /// Returns when it is time for another attempt, or throws if there is to be none.
  mutating func wait(after error: any Error) async throws {
    try Task.checkCancellation()
    let refusal = error as? TemporaryRefusal
    guard refusal != nil || (error as? URLError)?.isTransient == true else { throw error }
    let failure = refusal.map { WeirError.refused($0.problem) } ?? error
    // A 429 is back-pressure, and changes nothing, so it may go on for any length of time.
    if deadline == nil, refusal?.problem.status != 429 {
      deadline = timeout.map { min(.now, startOfAttempt + Self.longestAttempt) + $0 }
    }
    // The pause is random, so that the clients of a server that restarts do not all return at once.
    let pause = max(refusal?.retryAfter ?? .zero, delay * Double.random(in: 0.5...1))
    if let deadline, .now + pause > deadline { throw failure }
    onRetry?(failure)
    try await Task.sleep(for: pause)
    // The device may have slept for far longer than the pause.
    if let deadline, .now > deadline { throw failure }
    delay = min(delay * 2, Self.longestDelay)
    startOfAttempt = .now
  }
}

extension URLError {
  /// Whether it is a fault of the network, rather than of the URL or of the server's certificate.
  fileprivate var isTransient: Bool {
    switch code {
    case .badURL, .unsupportedURL, .appTransportSecurityRequiresSecureConnection,
      .serverCertificateUntrusted, .serverCertificateHasBadDate, .serverCertificateHasUnknownRoot,
      .serverCertificateNotYetValid, .clientCertificateRejected, .clientCertificateRequired:
      false
    // On Linux a bad certificate and a broken stream have this same code.
    case .unknown: !localizedDescription.contains("certificate")
    default: true
    }
  }
}
