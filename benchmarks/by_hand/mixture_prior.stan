data {
  int<lower=1> K;
  int<lower=0> N;
}
generated quantities {
  vector[K] mu = sort_asc(to_vector(normal_rng(rep_vector(0, K), 100)));
  vector[K] sigma = abs(to_vector(normal_rng(rep_vector(0, K), 100)));
  vector[K] w = dirichlet_rng(rep_vector(1, K));
  vector[N] y;
  for (n in 1:N) {
    int k = categorical_rng(w);
    y[n] = normal_rng(mu[k], sigma[k]);
  }
}
