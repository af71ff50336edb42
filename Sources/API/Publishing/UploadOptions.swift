import Access
import Bodies
import Core
import HTTP

/// What the head of a request to `/stream` asks of its upload.
struct UploadOptions {
  private enum OnAbort: String, CaseIterable { case fail }
  private enum OnError: String, CaseIterable { case stop, skip }

  let subject: Name
  /// Whether the subject finishes when the upload ends cleanly.
  let finishesSubject: Bool
  /// Whether the subject fails if the upload does not end cleanly.
  let failsSubjectOnAbort: Bool
  let skipsBadInput: Bool
  let format: UploadReader.Format

  /// Also checks that the sender may complete the subject, if the options would do that.
  init(_ request: Request) throws {
    let query = request.query
    subject = try request.name()
    finishesSubject = try query.flag("finish")
    failsSubjectOnAbort = try query.choice("onAbort", of: OnAbort.self) == .fail
    if finishesSubject || failsSubjectOnAbort { try request.require(.complete, on: subject) }
    guard request.head[header: "idempotency-key"] == nil else {
      throw Problem(
        .badRequest,
        "/stream cannot honour an Idempotency-Key. Leave it out, or POST to the subject itself.")
    }
    skipsBadInput = try query.choice("onError", of: OnError.self) == .skip
    format = try query.choice("as") ?? .json
  }
}
