package import Core
package import JSON
package import Operators

/// A pipeline's parameters as a client wrote them. A redefinition may read them differently.
package typealias Parameters = [(name: String, text: String)]

/// What a client asks to be sent.
package struct SubscriptionRequest {
  /// What it reads.
  package enum Source {
    case subject(Name)
    case pipeline(Name, Parameters)
    /// A definition that is not stored.
    case run(Pipeline, Parameters)
    case many(subjects: [NamePattern], pipelines: [(name: Name, parameters: Parameters)])
    /// Deliveries of a group, of which at most `prefetch` are out at a time.
    case group(Name, prefetch: Int)
    /// Who is present at a subject.
    case presence(Name)

    var name: Name? {
      switch self {
      case .subject(let name), .pipeline(let name, _), .group(let name, _), .presence(let name):
        name
      case .run, .many: nil
      }
    }

    /// The subjects that it names outright, which subscribing creates.
    package var namedSubjects: [Name] {
      switch self {
      case .subject(let name): [name]
      case .many(let patterns, _): patterns.compactMap(\.name)
      case .pipeline, .run, .group, .presence: []
      }
    }
  }

  /// The last event id that the client has sent.
  package enum Resume: Equatable {
    case after(EventID)
    /// The client sent an id that is not one of Weir's.
    case foreign
  }

  package var source: Source
  package var options = ReadOptions()
  package var demand = Demand.unlimited
  /// The number of values after which the stream finishes.
  package var limit = Demand.unlimited
  package var resume: Resume?
  package var claims: JSON.Object = [:]
  package var user: UserID?
  /// Whether the subscriber may set the parameters that are bound to claims, as the admin may.
  package var maySetBoundParameters = false
  /// Whether to tell what each stage of a run of the subscriber's own emits.
  package var isTraced = false

  var resumedID: EventID? { if case .after(let id) = resume { id } else { nil } }

  package init(_ source: Source) { self.source = source }
}
