// A mixture of K normal distributions.
data {
  int<lower=1> K;
  int<lower=0> N;
  vector[N] y;
}
parameters {
  ordered[K] mu; // ordered, so that the components cannot swap labels
  vector<lower=0>[K] sigma;
  simplex[K] w;
}
model {
  mu ~ normal(0, 100);
  sigma ~ normal(0, 100);
  for (n in 1:N) {
    vector[K] terms;
    for (k in 1:K) {
      terms[k] = log(w[k]) + normal_lpdf(y[n] | mu[k], sigma[k]);
    }
    target += log_sum_exp(terms);
  }
}
