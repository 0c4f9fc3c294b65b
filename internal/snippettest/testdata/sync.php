<?php
require 'GuzzleHttp/autoload.php';
require 'ratetop.php';

set_error_handler(function ($level, $message) { echo "heard: $message\n"; }, E_WARNING | E_NOTICE);
$stack = GuzzleHttp\HandlerStack::create();
$stack->push(ratetop());
$client = new GuzzleHttp\Client(['handler' => $stack, 'verify' => 'ca.pem']);
foreach (array_chunk(array_slice($argv, 1), 3) as [$url, $name, $value]) {
    try {
        echo $client->post($url, ['headers' => [$name => $value], 'body' => 'private question'])->getBody(), "\n";
    } catch (GuzzleHttp\Exception\BadResponseException $refusal) {
        echo $refusal->getResponse()->getBody(), "\n";
    } catch (GuzzleHttp\Exception\TransferException $failure) {
        echo "failed\n";
    }
}
