// Every constraint, higher-order function and form of `~`. `section` selects what is added to the target.
functions {
  vector decay(real t, vector y, real rate) { return [-rate * y[1], rate * y[1] - t * y[2]]'; }
  array[] real old_decay(real t, array[] real y, array[] real theta, array[] real xr, array[] int xi) {
    return {-theta[1] * y[1], theta[1] * y[1] - t * y[2]};
  }
  vector cubic(vector y, real c) { return y .* y .* y + y - c; }
  vector old_cubic(vector y, vector theta, array[] real xr, array[] int xi) { return y .* y .* y + y - theta; }
  real bump(real x, real xc, array[] real theta, array[] real xr, array[] int xi) {
    return exp(-theta[1] * x * x);
  }
  real partial_lpdf(array[] real part, int first, int last, real mu) {
    return normal_lupdf(part | mu, 2) + (last - first + 1) * mu;
  }
  vector shard(vector shared, vector own, array[] real xr, array[] int xi) { return shared * sum(own) + xr[1]; }
  real wide_lpdf(real y, real mu, real sigma) { return normal_lupdf(y | mu, sigma); }
  real wide_lcdf(real y, real mu, real sigma) { return normal_lcdf(y | mu, sigma); }
  real wide_lccdf(real y, real mu, real sigma) { return normal_lccdf(y | mu, sigma); }
  real weigh(vector x) { return dot_product(x, sqrt(linspaced_vector(size(x), 1, 7))); }
  void add_lp(real y, real sigma) { y ~ cauchy(0, sigma); }
}
data {
  int section;
}
transformed data {
  array[3] real times = {0.5, 1, 2.5};
  array[3] int counts = {2, 3, 5};
  array[2, 1] real shard_reals = {{1.5}, {-2}};
  array[2, 0] int shard_ints;
  array[0] real no_reals;
  array[0] int no_ints;
}
parameters {
  real mu;
  real<lower=0> sigma;
  real<upper=mu> below;
  array[2] matrix<lower=-1, upper=sigma>[2, 3] between;
  vector<lower=[0, negative_infinity()]', upper=[positive_infinity(), 1]'>[2] half_open;
  array[2] row_vector<offset=mu, multiplier=sigma>[2] scaled;
  ordered[3] rising;
  positive_ordered[3] positive_rising;
  array[2] simplex[4] shares;
  simplex[1] one;
  unit_vector[3] direction;
  sum_to_zero_vector[4] contrasts;
  sum_to_zero_matrix[3, 4] interactions;
  column_stochastic_matrix[3, 2] by_column;
  row_stochastic_matrix[2, 3] by_row;
  cholesky_factor_cov[4, 3] factor;
  array[2] cholesky_factor_corr[4] correlation_factor;
  cov_matrix[3] covariance;
  corr_matrix[4] correlation;
}
transformed parameters {
  real total = 0;
  if (section == 4) {
    vector[3] free = contrasts[1:3];
    total += lower_bound_jacobian(mu, 1) + weigh(upper_bound_jacobian(free, mu));
    total += weigh(lower_upper_bound_jacobian(free, -1, sigma)) + offset_multiplier_jacobian(mu, 1, sigma);
    total += lower_bound_unconstrain(sigma, -1) + upper_bound_unconstrain(below, mu);
    total += weigh(lower_upper_bound_unconstrain(shares[1], 0, 2));
    total += weigh(offset_multiplier_unconstrain(free, mu, sigma));
    total += weigh(ordered_jacobian(free)) + weigh(positive_ordered_constrain(free));
    total += weigh(simplex_jacobian(free)) + weigh(unit_vector_jacobian(free));
    total += weigh(sum_to_zero_constrain(free)) + weigh(to_vector(sum_to_zero_constrain(between[1])));
    total += weigh(to_vector(stochastic_column_jacobian(between[1])));
    total += weigh(to_vector(stochastic_row_jacobian(between[1])));
    total += weigh(to_vector(cholesky_factor_corr_jacobian(free, 3) + corr_matrix_jacobian(free, 3)));
    total += weigh(to_vector(cholesky_factor_cov_jacobian(free, 2, 2) + cov_matrix_jacobian(free, 2)));
  }
}
model {
  target += total;
  if (section == 1) {
    if (mu > 0) times ~ normal(mu, 3); else times ~ student_t(4, mu, sigma);
    target += log_sum_exp(wide_lupdf(1 | mu, 2), wide_lpdf(1 | mu, 3));
    add_lp(mu, 2);
    target += reduce_sum(partial_lupdf, times, 1, mu);
    target += 0.5 * target();
  }
  if (section == 2) {
    times ~ normal(mu, sigma) T[0, ];
    times ~ normal(rising, sigma) T[, 3];
    times ~ normal(rising, sigma) T[0, 3];
    1.5 ~ normal(rising, sigma) T[0, 3];
    times[1] ~ wide(mu, sigma) T[0, 3];
    counts ~ poisson(sigma) T[2, ];
    counts ~ poisson(sigma) T[2, 5];
    mu ~ normal(0, 1) T[-0.5, ];
  }
  if (section == 3) {
    target += below + weigh(half_open) + weigh(rising) + weigh(positive_rising) + weigh(direction);
    target += weigh(contrasts) + weigh(to_vector(interactions)) + weigh(to_vector(factor));
    target += weigh(to_vector(by_column)) + weigh(to_vector(by_row));
    target += weigh(to_vector(covariance)) + weigh(to_vector(correlation));
    for (i in 1:2) {
      target += i * (weigh(to_vector(between[i])) + weigh(to_vector(scaled[i])) + weigh(shares[i]));
      target += i * weigh(to_vector(correlation_factor[i]));
    }
  }
}
generated quantities {
  real digits = 0;
  for (element in [[1, 2, 3], [4, 5, 6]]) {
    digits = 10 * digits + element;
    if (element == 2) break;
  }
  int bound = 6;
  for (i in 1:bound) bound -= 1;
  vector[4] mapped = map_rect(shard, half_open, {rising, positive_rising}, shard_reals, shard_ints);
  array[3] vector[2] solver_rk45 = ode_rk45_tol(decay, [1, 0]', 0, times, 1e-10, 1e-10, 100000, sigma);
  array[3] vector[2] solver_bdf = ode_bdf(decay, [1, 0]', 0, times, sigma);
  array[3] vector[2] solver_ckrk = ode_ckrk(decay, [1, 0]', 0, times, sigma);
  array[3] vector[2] solver_adams = ode_adams(decay, [1, 0]', 0, {sigma, 2 * sigma, 3 * sigma}, sigma);
  array[3, 2] real solver_old = integrate_ode_rk45(old_decay, {1.0, 0}, 0, times, {sigma}, no_reals, no_ints);
  vector[1] solver_newton = solve_newton(cubic, [1]', mu);
  vector[1] solver_powell = solve_powell_tol(cubic, [1]', 1e-10, 1e-6, 1000, mu);
  vector[1] solver_old_root = algebra_solver(old_cubic, [1]', [mu]', no_reals, no_ints);
  real solver_finite = integrate_1d(bump, below, 3, {sigma}, no_reals, no_ints);
  real solver_infinite = integrate_1d(bump, 0, positive_infinity(), {sigma}, no_reals, no_ints);
}
