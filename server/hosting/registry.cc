#include "server/hosting/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/hosting/cpu_quota.h"
#include "server/hosting/model_name.h"
#include "server/storage/model_file.h"

namespace beliefnet::server {
namespace {

constexpr std::string_view kNamelessPrefix = "damaged-";

std::string NamelessId(const std::string& key) { return std::string(kNamelessPrefix) + key; }

absl::Status NotFound(std::string_view id) {
  return absl::NotFoundError(absl::StrCat(ModelName(id), " does not exist"));
}

absl::Status CheckNewId(const std::string& id) {
  RETURN_IF_ERROR(CheckModelId(id));
  if (id.starts_with(kNamelessPrefix) && id.size() == NamelessId(DataDirectory::KeyOf(id)).size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("ids of the form of ", id, " are kept for damaged stores"));
  }
  return absl::OkStatus();
}

// The key of the files of the model that is listed as `id`.
std::string KeyOfListed(const std::string& id) {
  return CheckNewId(id).ok() ? DataDirectory::KeyOf(id) : id.substr(kNamelessPrefix.size());
}

}  // namespace

// Gives one caller at a time the right to create, replace or delete a model's files.
class Registry::Reservation {
 public:
  Reservation(Registry& registry, const std::string& id)
      : registry_(registry), key_(KeyOfListed(id)) {
    std::unique_lock lock(registry_.mutex_);
    registry_.released_.wait(lock, [this] { return registry_.reserved_.insert(key_).second; });
  }
  ~Reservation() {
    const std::lock_guard lock(registry_.mutex_);
    registry_.reserved_.erase(key_);
    registry_.released_.notify_all();
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

 private:
  Registry& registry_;
  const std::string key_;
};

absl::StatusOr<std::unique_ptr<Registry>> Registry::Open(const HostingOptions& options,
                                                         Observer& observer) {
  std::unique_ptr<DataDirectory> directory;
  std::vector<std::string> keys;
  if (!options.data_dir.empty()) {
    ASSIGN_OR_RETURN(directory, DataDirectory::Open(options.data_dir));
    keys = directory->initial_keys();
  }
  std::unique_ptr<Registry> registry(new Registry(options, observer, std::move(directory)));
  for (const std::string& key : keys) registry->Discover(key);
  return registry;
}

Registry::Registry(const HostingOptions& options, Observer& observer,
                   std::unique_ptr<DataDirectory> directory)
    : context_{options, observer, std::move(directory),
               ThreadPool(options.threads > 0 ? options.threads : AvailableCpus(),
                          [this, cpus = AvailableCpus()] {
                            return pool().threads() >= cpus &&
                                   Clock::now() < context_.spare_core_until.load();
                          })} {}

void Registry::Close() {
  for (const std::shared_ptr<HostedModel>& model : List()) {
    model->Close(absl::UnavailableError("the server is shutting down"), /*checkpoint=*/true);
  }
  context_.directory = nullptr;
  const std::lock_guard lock(mutex_);
  models_.clear();
}

void Registry::Discover(const std::string& key) {
  absl::StatusOr<std::unique_ptr<ModelStore>> store = context_.directory->OpenStore(key);
  const std::string id = store.ok() ? (*store)->head().model_id : NamelessId(key);
  const auto model = models_[id] = std::make_shared<HostedModel>(id, context_);
  if (store.ok()) {
    store->reset();
    return model->StartRecovery();
  }
  const std::string error(store.status().message());
  const std::string path = context_.directory->StorePath(key);
  context_.observer.OnEvent(Severity::kError, "recovery_failed",
                            {{"model", id}, {"file", path}, {"error", error}});
  model->Condemn({store.status().code(), absl::StrCat(key, ".sqlite: ", error)});
}

bool Registry::settled() const {
  const std::lock_guard lock(mutex_);
  return std::all_of(models_.begin(), models_.end(),
                     [](const auto& entry) { return entry.second->settled(); });
}

absl::StatusOr<std::shared_ptr<HostedModel>> Registry::Find(std::string_view name) const {
  ASSIGN_OR_RETURN(const std::string_view id, ParseModelName(name));
  std::shared_ptr<HostedModel> model = Lookup(id);
  if (model == nullptr) return NotFound(id);
  return model;
}

absl::StatusOr<std::shared_ptr<const Snapshot>> Registry::Read(std::string_view name,
                                                               uint64_t min_version,
                                                               const WorkContext& work,
                                                               bool ignore_pin) const {
  ASSIGN_OR_RETURN(const std::shared_ptr<HostedModel> model, Find(name));
  return model->Read(min_version, work, ignore_pin);
}

std::vector<std::shared_ptr<HostedModel>> Registry::List(std::string_view after_id,
                                                         size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<HostedModel>> page;
  for (auto next = models_.upper_bound(after_id); next != models_.end() && page.size() < count;) {
    page.push_back((next++)->second);
  }
  return page;
}

absl::StatusOr<v1::Model> Registry::Create(const v1::CreateModelRequest& request,
                                           const WorkContext& work) {
  const std::string& id = request.model_id();
  RETURN_IF_ERROR(CheckNewId(id));
  const Reservation reservation(*this, id);
  if (const std::shared_ptr<HostedModel> model = Lookup(id)) {
    const uint64_t fingerprint = ModelState::SpecFingerprint(request.spec());
    RETURN_IF_ERROR(model->Inspect(work, [&](const ModelState& state) {
      if (state.spec_fingerprint() == fingerprint) return absl::OkStatus();
      return absl::AlreadyExistsError(absl::StrCat(ModelName(id), " exists with another spec"));
    }));
    return model->Describe(work);
  }
  {
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(CheckRoom());
  }
  ASSIGN_OR_RETURN(auto state, ModelState::Create(request, options().limits, &pool()));
  RETURN_IF_ERROR(work.CheckCancelled());
  return Add(id, std::move(state));
}

absl::StatusOr<v1::Model> Registry::Import(const std::string& id, std::string file, bool replace,
                                           const WorkContext& work) {
  RETURN_IF_ERROR(CheckNewId(id));
  const Reservation reservation(*this, id);
  const std::shared_ptr<HostedModel> old = Lookup(id);
  if (old != nullptr && !replace) {
    return absl::AlreadyExistsError(absl::StrCat(ModelName(id), " exists"));
  }
  ASSIGN_OR_RETURN(auto state, LoadFile(std::move(file)));
  RETURN_IF_ERROR(work.CheckCancelled());
  if (old == nullptr || old->id() != id) return Add(id, std::move(state));
  RETURN_IF_ERROR(old->Restore(std::move(state), work));
  context_.observer.OnEvent(Severity::kInfo, "model_replaced", {{"model", id}});
  return old->Describe({});
}

absl::Status Registry::Mirror(const std::string& id, std::string file) {
  RETURN_IF_ERROR(CheckNewId(id));
  const Reservation reservation(*this, id);
  ASSIGN_OR_RETURN(auto state, LoadFile(std::move(file)));
  if (const std::shared_ptr<HostedModel> model = Lookup(id)) return model->Begin(std::move(state));
  return Add(id, std::move(state)).status();
}

absl::Status Registry::Delete(std::string_view name) {
  ASSIGN_OR_RETURN(const std::string_view asked, ParseModelName(name));
  const Reservation reservation(*this, std::string(asked));
  const std::shared_ptr<HostedModel> model = Lookup(asked);
  if (model == nullptr) return NotFound(asked);
  const std::string& id = model->id();
  model->Close(absl::NotFoundError(absl::StrCat(ModelName(id), " was deleted")), false);
  // If this fails the closed model stays listed, so that the call can be repeated.
  if (context_.directory != nullptr) RETURN_IF_ERROR(context_.directory->Remove(KeyOfListed(id)));
  context_.observer.OnEvent(Severity::kInfo, "model_deleted", {{"model", id}});
  const std::lock_guard lock(mutex_);
  models_.erase(id);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<ModelState>> Registry::LoadFile(std::string file) {
  ASSIGN_OR_RETURN(const std::string_view payload, DecodeModelFile(file));
  ASSIGN_OR_RETURN(auto state, ModelState::Load(payload, &pool()));
  if (state->version() > ModelStore::kMaxFirstVersion) {
    return absl::DataLossError("the model file is damaged: its version is out of range");
  }
  const ModelLimits& limits = options().limits;
  if (const uint64_t size = state->Describe().size_bytes(); size > limits.model_bytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the model takes ", size, " bytes, and the server's limit is ", limits.model_bytes));
  }
  state->set_limits(limits);
  return state;
}

std::shared_ptr<HostedModel> Registry::Lookup(std::string_view id) const {
  const std::lock_guard lock(mutex_);
  auto found = models_.find(id);
  if (found == models_.end()) {
    found = models_.find(NamelessId(DataDirectory::KeyOf(std::string(id))));
  }
  return found == models_.end() ? nullptr : found->second;
}

absl::Status Registry::CheckRoom() const {
  if (models_.size() + adding_ < options().max_models) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the server holds its limit of ", options().max_models, " models"));
}

absl::StatusOr<v1::Model> Registry::Add(const std::string& id, std::unique_ptr<ModelState> state) {
  const std::string key = DataDirectory::KeyOf(id);
  std::unique_lock lock(mutex_);
  const bool replaces_nameless = models_.contains(NamelessId(key));
  if (!replaces_nameless) RETURN_IF_ERROR(CheckRoom());
  ++adding_;
  lock.unlock();

  const auto model = std::make_shared<HostedModel>(id, context_);
  const absl::Status status = model->Begin(std::move(state));
  if (status.ok()) {
    context_.observer.OnEvent(Severity::kInfo, "model_created", {{"model", id}});
  } else {
    model->Close(status, /*checkpoint=*/false);
    // The failure may have come after the store got its name, and it must not return at a restart.
    if (!replaces_nameless) context_.directory->Remove(key).IgnoreError();
  }

  lock.lock();
  --adding_;
  RETURN_IF_ERROR(status);
  models_.erase(NamelessId(key));
  models_[id] = model;
  return model->Describe({});
}

}  // namespace beliefnet::server
