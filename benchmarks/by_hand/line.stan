// For LOO alone, so without replicates.
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(rate[n] | intercept + slope * concentration[n], sigma);
  }
}
