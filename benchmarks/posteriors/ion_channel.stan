// A hidden Markov model with two states, by the forward algorithm.
data {
  int<lower=1> T;
  vector[T] current;
}
parameters {
  ordered[2] level;
  real<lower=0> sigma;
  vector<lower=0, upper=1>[2] stay;
}
model {
  vector[2] forward = rep_vector(log(0.5), 2);
  level ~ normal([0, 3], 1);
  sigma ~ normal(0, 2);
  stay ~ beta(4, 1);
  for (t in 1:T) {
    real closed = log_sum_exp(forward[1] + log(stay[1]), forward[2] + log1m(stay[2]));
    real opened = log_sum_exp(forward[1] + log1m(stay[1]), forward[2] + log(stay[2]));
    forward[1] = closed + normal_lpdf(current[t] | level[1], sigma);
    forward[2] = opened + normal_lpdf(current[t] | level[2], sigma);
  }
  target += log_sum_exp(forward);
}
