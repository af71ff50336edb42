import Broker
import Core
import EventWire
import HTTP

/// The query keys and the header that every subscribing route takes.
struct StreamQuery {
  var format: EventFormat
  var isTraced = false
  private(set) var resume: SubscriptionRequest.Resume?
  /// The id that the client resumes from, as it sent it.
  private(set) var resumedID: String?
  /// The user on whose behalf the admin subscribes.
  let user: UserID?
  private var options = ReadOptions()
  private let demand: Demand
  private let limit: Demand

  /// - Parameter hasPlace: Whether the client says where the stream begins. A group's worker does not.
  init(_ request: Request, hasPlace: Bool = true) throws(Problem) {
    let query = request.query
    format = try Self.format(in: query)
    demand =
      try query.value("demand", as: "a whole number, 0 or more, or unlimited") { text in
        text == "unlimited" ? Demand.unlimited : Int(digits: text.utf8).map(Demand.init)
      } ?? .unlimited
    limit = try query.count("limit").map(Demand.init) ?? .unlimited
    user = query["sub"].flatMap(UserID.init)
    guard hasPlace else { return }
    options = ReadOptions(buffer: try query.count("buffer"), overflow: try query.choice("overflow"))

    // `ReadOptions.from` takes only the ids of single subjects. Any other id is treated as a resume.
    var fromID: String?
    options.from = try query.value("from", as: ReadOptions.Start.syntax) { text in
      if let start = ReadOptions.Start(text) { return start }
      fromID = text
      return EventID(text) == nil ? nil : .now
    }
    let header = request.head[header: "last-event-id"].map { String(utf8: $0) }
    resumedID = [header, query["lastEventId"], fromID].lazy.compactMap { $0 }.first { !$0.isEmpty }
    resume = resumedID.map { EventID($0).map(SubscriptionRequest.Resume.after) ?? .foreign }
  }

  func request(for source: SubscriptionRequest.Source) -> SubscriptionRequest {
    var request = SubscriptionRequest(source)
    request.options = options
    request.demand = demand
    request.limit = limit
    request.resume = resume
    request.isTraced = isTraced
    return request
  }

  private static func format(in query: Query) throws(Problem) -> EventFormat {
    let syntax: EventFormat.Syntax = try query.choice("format") ?? .sse
    let isRaw = try query.flag("raw")
    let isEnveloped = try query.flag("envelope")
    guard !isRaw || !isEnveloped else {
      throw Problem(
        .invalidParameter, "raw and envelope cannot both be true, since an envelope is JSON.")
    }
    let style: EventFormat.ValueStyle =
      if isRaw { .raw } else if isEnveloped { .envelope } else { .json }
    let name = try query.value("event", as: EventNaming.syntax) {
      EventNaming.isValidName($0) ? $0 : nil
    }
    let member = try query.value("eventField", as: "the name of a member") { $0.isEmpty ? nil : $0 }
    let naming = member.map { .member($0, otherwise: name) } ?? name.map(EventNaming.fixed)
    return EventFormat(syntax, style: style, naming: naming)
  }
}
