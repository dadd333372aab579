generated quantities {
  vector[N] log_lik;
  vector[N] y_ppc;
  for (n in 1:N) {
    log_lik[n] = log_mix(theta, normal_lpdf(y[n] | mu[1], sigma[1]), normal_lpdf(y[n] | mu[2], sigma[2]));
    if (bernoulli_rng(theta)) {
      y_ppc[n] = normal_rng(mu[1], sigma[1]);
    } else {
      y_ppc[n] = normal_rng(mu[2], sigma[2]);
    }
  }
}
