// The stops of the tour, in order. Each has its definitions in ID.json and its page in ID.js.

/**
 * @typedef {object} Stop
 * @property {string} id
 * @property {string} label
 * @property {string} title
 * @property {string} pipeline The one that its page subscribes to.
 * @property {string} lesson With code between backticks.
 */

/** @type {Stop[]} */
export const STOPS = [
  {
    id: "ticker",
    label: "Ticker",
    title: "A stream is values over time",
    pipeline: "demo.ticker.averages",
    lesson:
      "Prices arrive in a subject. A pipeline passes them down a line of operators: `filter` keeps one share, " +
      "`window` remembers its last 20 prices, and `map` averages them. Each marble is a value as it leaves an operator.",
  },
  {
    id: "search",
    label: "Search",
    title: "Operators can wait, and change their mind",
    pipeline: "demo.search.results",
    lesson:
      "Every key that you type is published. `debounce` waits for you to pause, and `switchToLatest` " +
      "abandons a slow search as soon as a newer one begins, so an old answer never overtakes a new one.",
  },
  {
    id: "signup",
    label: "Sign-up",
    title: "Streams combine",
    pipeline: "demo.signup.checks",
    lesson:
      "Each field is a `currentValue` subject, which always has a value. `combineLatest` gives all three " +
      "whenever one changes, and `removeDuplicates` keeps quiet until the verdict does.",
  },
  {
    id: "blackjack",
    label: "Blackjack",
    title: "State is a running total of events",
    pipeline: "demo.blackjack.table",
    lesson:
      "The page publishes only hit, stand and deal. `scan` folds each move into the state of the table. " +
      "The pipeline is cold, so each subscriber has a run of its own, and is dealt its own cards.",
  },
  {
    id: "duel",
    label: "Two tabs",
    title: "Rock, paper, scissors between two tabs",
    pipeline: "demo.duel.score",
    lesson:
      "Each player publishes to a subject, and `zip` waits until it has one move from each. A subject is a " +
      "log, so a tab that joins late reads it `from` the start and comes to the same score.",
  },
  {
    id: "colour",
    label: "Colour",
    title: "Too many values can be thinned out",
    pipeline: "demo.colour.mix",
    lesson:
      "Dragging a slider publishes dozens of values a second. `throttle` lets through ten at most, and " +
      "always the last, before `map` works out the colour.",
  },
  {
    id: "news",
    label: "News",
    title: "One stream can steer another",
    pipeline: "demo.news.feed",
    lesson:
      "Your keywords are a stream too. Combined with a `window` of headlines, they filter the feed on the " +
      "server, and the page is sent only what it shows.",
  },
  {
    id: "sensors",
    label: "Sensors",
    title: "Silence can be an event",
    pipeline: "demo.sensors.alerts",
    lesson:
      "`bucket` cuts each sensor's readings into windows of two seconds, which `map` averages. `groupBy` then gives " +
      "each sensor a countdown that every average restarts. If one runs out, the sensor is offline. Unplug one, and count to five.",
  },
  {
    id: "lobby",
    label: "Presence",
    title: "Who is here is a stream too",
    pipeline: "demo.lobby.people",
    lesson:
      "A subject with `presence` knows which users subscribe to it, and `scan` folds their joins and leaves into a list. " +
      "These guests keep reconnecting, which is no event. Take one offline, and count to five.",
  },
  {
    id: "workers",
    label: "Workers",
    title: "A group shares work, and forgets none",
    pipeline: "demo.workers.tally",
    lesson:
      "A group gives each job to one worker, until one of them acknowledges it. The third worker keeps failing, " +
      "so its jobs go to the others. A job that fails three times is set aside as dead. `scan` counts what each worker reports.",
  },
  {
    id: "pressure",
    label: "Back-pressure",
    title: "A slow consumer slows its producer",
    pipeline: "demo.pressure.consumer",
    lesson:
      "The producer could make ten jobs a second, and this page asks for one at a time. Its demand reaches " +
      "back through the pipeline to a subject that `block`s. With a small `buffer`, jobs are dropped instead, and it is told.",
  },
];
