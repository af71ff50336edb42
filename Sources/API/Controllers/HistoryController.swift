import Broker
import Core
import HTTP
import JSON
import Log
import Subjects

/// Reads the values that a subject or a shared pipeline retains, without subscribing.
final class HistoryController {
  /// The subject that holds the values, and how a position in it becomes the id that clients see.
  private typealias Source = (subject: Name, id: (Position) -> EventID)

  private let port: BrokerPort

  init(port: BrokerPort) {
    self.port = port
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
    try port.runs.log(ofPipeline: request.name(), parameters: request.query.parameters)
  }

  private func respondWithNewestValue(of subject: Name?, for request: Request) throws {
    let noValue = Problem(.noValue, "There is no value here now. Subscribe to wait for one.")
    guard let subject else { throw noValue }
    port.subjects.history.newestValue(of: subject) { result in
      request.attempt {
        guard let record = try result.get().page?.records.first else { throw noValue }
        request.respond(Response(json: record.bytes))
      }
    }
  }

  /// With `inliningMembers`, each value is an object, and its members are written into the item
  /// itself rather than under `value`.
  private func respondWithValues(
    of log: Source?, for request: Request, inliningMembers: Bool = false
  ) throws {
    let after = try request.query.value("after", as: "the id of one of these values") {
      EventID($0)?.position
    }
    let start = try after.map(ReadOptions.Start.after) ?? request.query.start()
    let limit = try request.query.pageLimit()
    guard let log else { return request.respond(["items": [], "next": .null]) }
    port.subjects.history.values(of: log.subject, from: start, limit: limit) { result in
      request.attempt {
        request.respond(
          Response(json: try result.get().json(ids: log.id, inliningMembers: inliningMembers)))
      }
    }
  }
}

extension History {
  /// The JSON is written by hand, so that each value keeps the bytes that were published.
  fileprivate func json(ids id: (Position) -> EventID, inliningMembers: Bool) -> [UInt8] {
    var text = Array("{\"items\":[".utf8)
    var last: EventID?
    for record in page.map({ Array($0.records) }) ?? [] {
      text.append(ascii: last == nil ? "{\"id\":\"" : ",{\"id\":\"")
      last = page.map { id($0.position(after: record)) }
      last?.write(to: &text)
      text.append(ascii: "\",\"time\":")
      JSON((page?.date(of: record) ?? record.time).seconds).write(to: &text)
      text.append(ascii: inliningMembers ? "," : ",\"value\":")
      text += inliningMembers ? record.bytes.dropFirst().dropLast() : record.bytes[...]
      text.append(ascii: "}")
    }
    text.append(ascii: hasMore ? "],\"next\":\"" : "],\"next\":null")
    if hasMore {
      last?.write(to: &text)
      text.append(ascii: "\"")
    }
    if missed > 0 { text += ",\"missed\":\(missed)".utf8 }
    if didRestart { text.append(ascii: ",\"reset\":\"restarted\"") }
    text.append(ascii: "}")
    return text
  }
}
