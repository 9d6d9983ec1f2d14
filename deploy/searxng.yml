use_default_settings: true
server:
  # Only Sourcebook reaches it, and the limiter would take Sourcebook for a bot.
  limiter: false
search:
  formats: [html, json]
