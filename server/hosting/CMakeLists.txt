beliefnet_library(beliefnet_server_hosting
  SOURCES
    command.cc
    cpu_quota.cc
    hosted_model.cc
    journal.cc
    model_name.cc
    publication.cc
    recovery.cc
    registry.cc
    trainer.cc
    trainer_history.cc
    worker.cc
    writer_fence.cc
  DEPS beliefnet_server_model beliefnet_server_storage)
