public import Foundation

/// Why a request or a stream has ended badly.
///
/// The client also passes on `CancellationError`, `URLError`, and the errors of encoding and decoding.
public enum WeirError: Error, Hashable, Sendable {
  /// The server has refused a request.
  case refused(Problem)
  /// The stream has completed with a failure.
  case failed(Weir.Failure)
  /// Values were dropped. Only `values` throws this.
  case gap(Weir.Gap)
  /// Continuity is lost. Only `values` throws this.
  case reset(Weir.Reset)
  /// The text cannot be the name of a subject, a pipeline or a group.
  case invalidName(String)

  /// The server's account of a refusal.
  public struct Problem: Hashable, Sendable, Decodable {
    /// The HTTP status.
    public let status: Int
    /// A stable word to switch on, such as `forbidden`. It is `status` if a proxy has answered.
    public let code: String
    /// What is wrong, and what to do about it.
    public let detail: String
  }
}

extension WeirError: CustomStringConvertible, LocalizedError {
  /// What has happened, in a sentence.
  public var description: String {
    switch self {
    case .refused(let problem): "\(problem.detail) (\(problem.status) \(problem.code))"
    case .failed(let failure):
      "The stream failed with \(failure.code)" + (failure.message.map { ": \($0)" } ?? ".")
    case .gap(let gap): "Values were missed: \(gap.missed.map(String.init) ?? "an unknown number")."
    case .reset(let reset): "The stream was reset: \(reset.reason)."
    case .invalidName(let name):
      "\(name.debugDescription) is not a name. Use segments of A-Z a-z 0-9 _ - : @ joined by dots."
    }
  }

  /// The same as ``description``.
  public var errorDescription: String? { description }
}
