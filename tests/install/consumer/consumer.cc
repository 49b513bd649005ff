#include <beliefnet/client.h>

#include <iostream>

int main(int, char** argv) {
  namespace bn = beliefnet::client;
  const bn::Client client = bn::Client::Connect(argv[1]).value();
  beliefnet::v1::ModelSpec spec;
  spec.add_layers(2);
  client.CreateModel("tickets", spec).value();
  client.Train("tickets", bn::TextRows({"disk full", "disk quota", "bad login"})).value();
  const auto answer = client.Infer("tickets", bn::TextRows({"the disk is full"})).value();
  std::cout << answer.results(0).causes(0).name() << '\n';
}
