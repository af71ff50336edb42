import Access
import Broker
import Core
import HTTP
import JSON
import Log
import Subjects

/// Reads the values that a subject or a shared pipeline retains, without subscribing.
final class HistoryController {
  private typealias Source = ValuesReply.Source

  private let port: BrokerPort
  private let limits: Limits
  private let replies: ReplySender

  init(port: BrokerPort, replies: ReplySender) {
    self.port = port
    self.replies = replies
    limits = port.broker.limits
  }

  func newestValueOfSubject(_ request: Request) throws {
    try respondWithNewestValue(of: request.name(), for: request)
  }

  func newestValueOfPipeline(_ request: Request) throws {
    try respondWithNewestValue(of: pipelineLog(request)?.subject, for: request)
  }

  func valuesOfSubject(_ request: Request) throws {
    try respondWithValues(of: (request.name(), { .subjects(.subject($0)) }), for: request)
  }

  func valuesOfPipeline(_ request: Request) throws {
    try respondWithValues(of: pipelineLog(request), for: request)
  }

  func failuresOfPipeline(_ request: Request) throws {
    let log = try port.runs.failureLog(ofPipeline: request.name())
    try respondWithValues(
      of: log.map { ($0, { .subjects(.subject($0)) }) }, for: request, inliningMembers: true)
  }

  private func pipelineLog(_ request: Request) throws -> Source? {
    try port.runs.log(
      ofPipeline: request.name(), parameters: request.query.parameters,
      claims: request.grant.claims ?? [:], maySetBound: request.grant.isAdmin)
  }

  private func respondWithNewestValue(of subject: Name?, for request: Request) throws {
    let noValue = Problem(.noValue, "There is no value here now. Subscribe to wait for one.")
    guard let subject else { throw noValue }
    port.subjects.history.newestValue(of: subject) { [self] result in
      request.attempt {
        guard let record = try result.get().page?.records.first else { throw noValue }
        replies.send(Response(json: record.bytes), to: request) { [self] in
          request.attempt { try respondWithNewestValue(of: subject, for: request) }
        }
      }
    }
  }

  private func respondWithValues(
    of log: Source?, for request: Request, inliningMembers: Bool = false
  ) throws {
    let after = try request.query.value("after", as: "the id of one of these values") {
      EventID($0)?.position
    }
    let start = try after.map(ReadOptions.Start.after) ?? request.query.start()
    let limit = try request.query.pageLimit()
    guard let log else { return request.respond(["items": [], "next": .null]) }
    let reply = ValuesReply(
      of: log, from: start, limit: limit, maxWeight: limits.body, inliningMembers: inliningMembers,
      reader: port.subjects.history, memory: replies.memory)
    replies.send(reply, to: request)
  }
}
