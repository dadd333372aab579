generated quantities {
  vector[N] log_lik;
  vector[N] y_ppc;
  for (n in 1:N) {
    vector[K] terms;
    for (k in 1:K) {
      terms[k] = log(w[k]) + normal_lpdf(y[n] | mu[k], sigma[k]);
    }
    log_lik[n] = log_sum_exp(terms);
    int component = categorical_rng(w);
    y_ppc[n] = normal_rng(mu[component], sigma[component]);
  }
}
