require_relative 'ratetop'

ARGV.each_slice(3) do |url, name, value|
  client = Faraday.new(url, ssl: { ca_file: 'ca.pem' }) do |f|
    f.use Ratetop
    f.adapter Faraday.default_adapter
  end
  puts client.post(nil, 'private question', name => value).body
rescue Faraday::ConnectionFailed
  puts 'failed'
end
